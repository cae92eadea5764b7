from ci_history.cli.main import main

main()
