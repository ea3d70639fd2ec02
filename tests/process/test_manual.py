"""The manual's commands and its C++ work as they are written. ManualTest runs its Java."""

import os
import re
import shlex
import subprocess
import unittest

from harness import BUILD, TESTS, CommandCase, npy

PROJECT = TESTS.parent
PROGRAM = """%s
#include <fstream>
#include <iostream>
#include <iterator>

int main() {
  std::ifstream file("saxpy.ttir");
  std::string text(std::istreambuf_iterator<char>(file), {});
  %s
  for (float each : y)
    std::cout << each << ' ';
}
"""


def blocks(language: str, pages: str = "*.md") -> list[str]:
    text = "".join(page.read_text() for page in sorted((PROJECT / "docs").rglob(pages)))
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


class Manual(CommandCase):
    def test_commands(self) -> None:
        self.write("twice.ttir", blocks("mlir", "dialect.md")[0].encode())
        self.write("matmul.ttir", (TESTS / "kernels/matmul.ttir").read_bytes())
        self.write("x.npy", npy(range(1000)))
        self.write("y.npy", npy(range(1000)))
        commands = re.findall(r"(?m)^nereid (.*)", "".join(blocks("sh")))
        self.assertTrue(commands)
        for command in commands:
            with self.subTest(command):
                self.nereid(*shlex.split(command, comments=True))

    def test_cpp(self) -> None:
        (block,) = blocks("cpp", "cpp.md")
        include, statements = block.split("\n", 1)
        self.write("main.cpp", (PROGRAM % (include, statements)).encode())
        flags = ["-std=c++20", f"-I{PROJECT}/native/include", f"-L{BUILD}/lib", "-lnereid"]
        command = ["clang++", "main.cpp", *flags, f"-Wl,-rpath,{BUILD}/lib"]
        subprocess.run(command, cwd=self.folder, check=True)
        settings = {**os.environ, "NEREID_CACHE": str(self.cache)}
        printed = subprocess.check_output(["./a.out"], cwd=self.folder, env=settings, text=True)
        self.assertEqual(printed, "24 48 72 ")


if __name__ == "__main__":
    unittest.main()
