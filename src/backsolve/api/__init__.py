"""The public verbs: resolve names and files, run a job, attach its reports."""
