"""Runs one target under libFuzzer: `python -m fuzz.engine NAME FOLDER SECONDS`."""

import hashlib
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random

import atheris

from lysite.errors import LysiteError

_PACKAGES = ("lysite", "lysite_services")
_LIMITS = ["-timeout=120", "-rss_limit_mb=2048"]  # the time allows for compiling a kernel


def instrument() -> None:
    """Function by function, to leave out the kernels: numba cannot compile instrumented bytecode."""
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] in _PACKAGES]
    members = [member for module in modules for member in vars(module).values()]
    members += [method for each in members if inspect.isclass(each) for method in vars(each).values()]
    for function in set(filter(inspect.isfunction, members)):
        if (function.__module__ or "").partition(".")[0] in _PACKAGES:
            atheris.instrument_func(function)


def keeping_findings(check: Callable[[bytes], None], folder: Path) -> Callable[[bytes], None]:
    """Goes on after a failure, and keeps the first input for each line of lysite that fails."""

    def attempt(data: bytes) -> None:
        try:
            check(data)
        except LysiteError:
            pass
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = traceback.walk_tb(error.__traceback__)
            places = [(frame.f_globals["__name__"], line) for frame, line in frames]
            module, line = [each for each in places if each[0].partition(".")[0] in (*_PACKAGES, "fuzz")][-1]
            if not (path := folder / f"{type(error).__name__}-{module}-{line}").exists():
                path.write_bytes(data)
                print(f"\nFinding {path}", file=sys.stderr)
                traceback.print_exc()

    return attempt


def main(name: str, folder: str, seconds: str) -> None:
    target = importlib.import_module(f"fuzz.targets.{name}")
    corpus, findings = Path(folder, "corpus"), Path(folder, "findings")
    for seed in target.seeds():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
        with suppress(LysiteError):
            target.check(seed)  # which imports and compiles what it needs, before the clock starts
    instrument()

    def mutate(data: bytes, most_bytes: int, seed: int) -> bytes:
        random = Random(seed)
        if hasattr(target, "mutate") and random.random() < 0.7:
            return target.mutate(data, random)[:most_bytes]
        return atheris.Mutate(data, most_bytes)

    options = [f"-max_total_time={seconds}", f"-artifact_prefix={findings}/", "-print_final_stats=1"]
    arguments = [name, str(corpus), *options, *_LIMITS]
    atheris.Setup(arguments, keeping_findings(target.check, findings), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
