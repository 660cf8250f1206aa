"""One module a command.

The module's name is the command's, and its docstring is the help. It defines
`add_arguments(parser)` and `run(args) -> int`, and imports the library inside `run`,
because `netlift --help` loads every module here.
"""
