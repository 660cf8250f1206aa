"""One module a command.

The module's name is the command's, and its docstring is the help. It defines `run(args)`, which
may return an exit status, and `add_arguments(parser)` if it has any. It imports the library inside
`run`, because `netlift --help` loads every module here.
"""
