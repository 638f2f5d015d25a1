from cdprecorder.cli import main

main(prog_name="cdprecorder")
