from hijax.cli import main

main()
