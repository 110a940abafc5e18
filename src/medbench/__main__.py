"""The command's entry point: it settles Ctrl-C and the output's encoding before importing more."""

import io
import signal
import sys


def main() -> None:
    interrupts = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        from medbench import cli

        cli.main(prog_name="medbench")
    except BaseException as error:  # a library caught mid-import may turn it into any other error
        if not interrupts or (isinstance(error, SystemExit) and error.code == 130):
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
