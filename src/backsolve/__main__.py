from backsolve.cli import main

main()
