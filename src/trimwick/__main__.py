from trimwick.cli.main import main

main()
