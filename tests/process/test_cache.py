"""Whatever happens to the disk cache costs only speed."""

import os
import resource
import shutil
import unittest
from pathlib import Path

from harness import RUN_SAXPY, SAXPY, SAXPY_ARGUMENTS, TESTS, CommandCase, npy


class Cache(CommandCase):
    def entries(self) -> dict[Path, int]:
        """Each entry with its inode, which changes when it is written again."""
        return {file: file.stat().st_ino for file in self.cache.glob("kernels/*/*")}

    def test_a_hit_writes_nothing_and_an_edit_misses(self) -> None:
        self.assert_saxpy_works()
        first = self.entries()
        self.assert_saxpy_works()
        self.assertEqual(self.entries(), first)
        self.write("saxpy.ttir", SAXPY.replace("arith.addf", "arith.subf").encode())
        self.assert_saxpy_works((-8, -16, -24))
        self.assertEqual(len(self.entries()), 2 * len(first))

    def test_a_hit_starts_no_compiler(self) -> None:
        # Whatever asks a compiler reads this limit first, and refuses it.
        broken = {"NEREID_COMPILE_SECONDS": "never"}
        self.assert_fails([*RUN_SAXPY, *SAXPY_ARGUMENTS], "'never'", status=1, **broken)
        self.assert_saxpy_works()
        self.assert_saxpy_works((12, 24, 36), **broken)

    def test_it_is_private_and_can_be_shown_and_cleared(self) -> None:
        self.assert_saxpy_works()
        for path in (self.cache, *self.cache.rglob("*")):
            self.assertEqual(path.stat().st_mode & 0o077, 0, path)
        self.assertIn(f"folder   {self.cache}\nentries  2\n", self.nereid("cache"))
        self.nereid("cache", "clear")
        self.assertIn("entries  0\n", self.nereid("cache", "show"))
        shown = self.nereid("cache", NEREID_CACHE="", XDG_CACHE_HOME=str(self.folder))
        self.assertIn(f"{self.folder}/nereid\n", shown)

    def test_a_damaged_entry_is_rebuilt(self) -> None:
        self.assert_saxpy_works()
        good = {file: file.read_bytes() for file in self.entries()}
        for file, contents in good.items():
            middle = len(contents) // 2
            flipped = contents[:middle] + bytes([contents[middle] ^ 1]) + contents[middle + 1 :]
            others = [other for other in good.values() if other != contents]
            for damaged in (b"", contents[:middle], contents + b"x", flipped, *others):
                file.write_bytes(damaged)
                self.assert_saxpy_works()
                self.assertEqual(file.read_bytes(), contents)

    def test_an_entry_that_others_can_write_is_not_trusted(self) -> None:
        self.assert_saxpy_works()
        for file in self.entries():
            file.chmod(0o666)
        self.assert_saxpy_works()
        self.assertEqual({file.stat().st_mode & 0o777 for file in self.entries()}, {0o600})

    def test_the_cache_of_an_earlier_version_is_counted_and_does_no_harm(self) -> None:
        shutil.copytree(TESTS / "compatibility/0.1.0/cache", self.cache)
        self.assertIn("entries  2\n", self.nereid("cache"))
        self.assert_saxpy_works()
        self.nereid("cache", "clear")
        self.assertEqual(list(self.cache.rglob("*")), [])

    def test_a_cache_that_cannot_be_created(self) -> None:
        self.assert_saxpy_works(NEREID_CACHE=str(self.folder / "x.npy/cache"))
        self.assert_saxpy_works(NEREID_CACHE="", XDG_CACHE_HOME="", HOME="")

    def test_a_full_disk_leaves_no_partial_entry(self) -> None:
        arguments = ("run", "-", *RUN_SAXPY[2:], *SAXPY_ARGUMENTS)
        self.finish(self.start(*arguments), stdin=SAXPY.encode())
        signature, code = sorted(entry.stat().st_size for entry in self.entries())
        self.nereid("cache", "clear")
        (self.folder / "out/y.npy").unlink()
        process = self.start(*arguments)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (code - 1, code - 1))
        self.finish(process, stdin=SAXPY.encode())
        self.assertEqual((self.folder / "out/y.npy").read_bytes(), npy([12, 24, 36]))
        self.assertEqual([entry.stat().st_size for entry in self.entries()], [signature])

    def test_the_oldest_entries_make_way(self) -> None:
        for digit in "0123456789abcdef":
            old = self.cache / "kernels" / digit / "old"
            old.parent.mkdir(parents=True)
            old.write_bytes(bytes(64 << 10))
            os.utime(old, (0, 0))
        self.assert_saxpy_works(NEREID_CACHE_MIB="1")
        self.assertLessEqual(sum(file.stat().st_size for file in self.entries()), 1 << 20)
        self.assertEqual(sum(file.name != "old" for file in self.entries()), 2)

    def test_processes_at_once(self) -> None:
        runs = [self.start(*RUN_SAXPY[:-2], f"out{i}", "--", *SAXPY_ARGUMENTS) for i in range(4)]
        for i, process in enumerate(runs):
            self.finish(process)
            self.assertEqual((self.folder / f"out{i}/y.npy").read_bytes(), npy([12, 24, 36]))
        self.assertEqual(len(self.entries()), 2)


if __name__ == "__main__":
    unittest.main()
