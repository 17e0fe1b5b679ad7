from quidpro.cli import main

main()
