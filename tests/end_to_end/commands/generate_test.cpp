// The completions, in their real shells, and the manual page.
#include "support/runs.hpp"

namespace cordon::testing {
namespace {

std::string shipped(const std::string& path) {
  return std::filesystem::path(cordon_path()).parent_path().parent_path() / "share" / path;
}

TEST_CASE("bash and fish complete verbs, options and their values") {
  const auto [line, word] = GENERATE(table<std::string, std::string>({{"cordon resu", "resume"},
                                                                      {"cordon run --shar", "--share-setup"},
                                                                      {"cordon run --isolate ba", "batch"},
                                                                      {"cordon run --sandbox=be", "best-effort"},
                                                                      {"cordon run --framework doc", "doctest"},
                                                                      {"cordon tell will", "will-terminate"},
                                                                      {"cordon merge --jun", "--junit"},
                                                                      {"cordon generate z", "zsh"}}));
  const Workspace workspace;
  const Finished bash = workspace.execute(
      {"bash", "-c",
       R"(source "$0"; COMP_WORDS=(${1/=/ = }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _cordon; printf '%s\n' "${COMPREPLY[@]}")",
       shipped("bash-completion/completions/cordon"), line});
  CHECK(std::ranges::count(lines_in(bash.out), word) == 1);
  const Finished fish = workspace.execute({"fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                                           shipped("fish/vendor_completions.d/cordon.fish"), line},
                                          {"HOME=" + workspace.path().string()});
  CHECK(contains(fish.out, word));
  CHECK(bash.err + fish.err == "");
}

TEST_CASE("zsh completes a verb, an option and its value") {
  const Workspace workspace;
  const Finished zsh = workspace.execute({"zsh", "-fc", R"sh(
    zmodload zsh/zpty
    zpty shell zsh -fi
    zpty -w shell "fpath+=($0); autoload compinit; compinit -uD; cordon() { echo \"[\$*]\" >line; exit; }"
    zpty -w shell $'cordon wat\t--isol\tba\t--sandbox=be\t--launch ex\t'
    zpty -r shell >/dev/null)sh",
                                          shipped("zsh/site-functions")},
                                         {"TERM=xterm"});
  CHECK(workspace.read("line") == "[watch --isolate=batch --sandbox=best-effort --launch exec]\n");
}

TEST_CASE("the manual page formats without a warning, and names every verb and option") {
  const Workspace workspace;
  const Finished page =
      workspace.execute({"groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", shipped("man/man1/cordon.1")});
  CHECK(page.err == "");
  int options = 0;
  for (const std::string& line : lines_in(verb(workspace, {"--help"}).out)) {
    if (!line.starts_with("  ")) continue;
    const std::string name = line.substr(2, line.find(' ', 2) - 2);
    CHECK(contains(page.out, "cordon " + name));
    for (const std::string& help : lines_in(verb(workspace, {name, "--help"}).out)) {
      // CLI11's releases indent options differently, and a description's further lines more than any.
      const std::size_t indent = help.find_first_not_of(' ');
      if (indent > 12 || help.compare(indent, 2, "--") != 0) continue;
      ++options;
      INFO(help);
      CHECK(contains(page.out, help.substr(indent, help.find_first_of(" ,", indent) - indent)));
    }
  }
  CHECK(options > 100);
}

}  // namespace
}  // namespace cordon::testing
