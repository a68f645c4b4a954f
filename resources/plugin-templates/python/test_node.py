import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
FLOWRUN = shutil.which("flowrun") or "/usr/local/bin/flowrun"


class ExampleTest(unittest.TestCase):
    def test_example(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([FLOWRUN, HERE / "example.flow.json", "--plugin-path", HERE, "--quiet",
                            "-p", "output=output.csv", "-p", "errors=errors.csv"], cwd=folder, check=True)
            self.assertEqual(Path(folder, "output.csv").read_text(), (HERE / "expected.csv").read_text())
            self.assertIn("has no @", Path(folder, "errors.csv").read_text())


if __name__ == "__main__":
    unittest.main()
