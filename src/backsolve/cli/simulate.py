"""backsolve simulate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backsolve.cli.options import Seed
from backsolve.errors import InputError

ARRAY_HELP = (
    "dipole-dipole (the default), wenner, schlumberger, pole-dipole, pole-pole, gradient, "
    "or refraction."
)
LAYER_HELP = "In place of EARTH, from the top down: --layer 100:5 --layer 10. Ohm m or m/s, and m."
NOISE_HELP = 'In ohm or s, or "3%", or "3% + 0.0005"; 0 for none. By default 3% or 0.5 ms.'


def simulate(
    out: Annotated[Path, Option(metavar="FILE", help="The survey file to write.")],
    earth: Annotated[Path | None, Argument(help="A TOML file of layers and bodies.")] = None,
    layer: Annotated[list[str] | None, Option(metavar="VALUE[:THICKNESS]", help=LAYER_HELP)] = None,
    array: Annotated[str | None, Option(metavar="NAME", help=ARRAY_HELP)] = None,
    stations: Annotated[int | None, Option(metavar="N", help="48 unless given.")] = None,
    spacing: Annotated[float | None, Option(metavar="M", help="2 m unless given.")] = None,
    channels: Annotated[
        int | None, Option(metavar="N", help="Stations live at once, for a roll-along line.")
    ] = None,
    shot: Annotated[
        list[float] | None, Option(metavar="X", help="Repeat it. By default every fourth geophone.")
    ] = None,
    like: Annotated[Path | None, Option(metavar="FILE", help="Copy this survey's layout.")] = None,
    noise: Annotated[str | None, Option(metavar="E", help=NOISE_HELP)] = None,
    seed: Seed = 0,
) -> None:
    """Make synthetic readings over an earth that you describe."""
    if (earth is None) == (not layer):
        raise InputError("give either an earth's TOML file or layers: --layer 100:5 --layer 10.")
    import backsolve
    from backsolve.imaging.synthetic.earth_file import parse_layers

    survey = backsolve.simulate(
        earth or parse_layers(layer or []),
        array=array,
        stations=stations,
        spacing=spacing,
        channels=channels,
        shots=shot or None,
        like=like,
        noise=noise,
        out=out,
        rng=seed,
    )
    print(
        f"{out}: {survey.valid.sum():,} {survey.kind} readings on {len(survey.stations)} stations, "
        f"with errors of {survey.error_model.description}."
    )
