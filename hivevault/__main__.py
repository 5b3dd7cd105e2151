from hivevault.cli.main import main

main()
