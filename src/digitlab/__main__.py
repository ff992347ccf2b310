from digitlab.cli import main

main(prog_name="digitlab")
