"""How many sequences of calls `cordon explore` runs each second."""

import re
import statistics
import subprocess
from pathlib import Path

from ..compiler import compile_cached
from ..measure import table
from ..model import Bench, BenchError, Study

HEADER = """#include <string>
#include <vector>
class Shelf {
 public:
  void add(const std::string& title);
  void remove(const std::string& title);
  int count() const;
 private:
  std::vector<std::string> titles_;
};
long total(const std::vector<int>& prices);
"""
SOURCE = """
void Shelf::add(const std::string& title) { titles_.push_back(title); }
void Shelf::remove(const std::string& title) { std::erase(titles_, title); }
int Shelf::count() const { return titles_.size(); }
long total(const std::vector<int>& prices) {
  long sum = 0;
  for (int price : prices) sum += price;
  return sum;
}
"""
SEQUENCES = 5000


def rate_of(bench: Bench, library: Path, header: Path, seed: int) -> int:
    """The rate leaves out the time to compile the driver."""
    words = ["--header", header, "--sequences", str(SEQUENCES), "--seed", str(seed), f"-j{bench.jobs}"]
    done = subprocess.run([bench.cordon, "explore", library, *words], cwd=bench.folder, capture_output=True, text=True)
    found = re.search(rf"in {SEQUENCES:,} sequences, ([\d,]+) a second", done.stdout)
    if done.returncode != 0 or not found:
        raise BenchError(f"cordon explore did not run {SEQUENCES:,} sequences without a fault:\n{done.stdout}{done.stderr}")
    return int(found[1].replace(",", ""))


def explore(bench: Bench, rounds: int) -> str:
    header = bench.folder / "shelf.hpp"
    header.write_text(HEADER)
    rows = [["Library", "Sequences a second (median)", "Range"]]
    for name, flags in {"plain": [], "asan": ["-fsanitize=address"]}.items():
        library = compile_cached(bench.folder / f"lib{name}.so", HEADER + SOURCE, ["-g", "-shared", "-fPIC", *flags])
        rates = [rate_of(bench, library, header, seed) for seed in range(rounds)]
        rows.append([name, f"{statistics.median(rates):,.0f}", f"{min(rates):,} to {max(rates):,}"])
    return table(rows)


WORKLOADS = [Study("explore", "sequences of calls to a small library, with and without AddressSanitizer", explore)]
