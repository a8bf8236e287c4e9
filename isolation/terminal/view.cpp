#include "view.hpp"

#include <algorithm>

namespace cordon::terminal {
namespace {

struct Row {
  std::string text;
  std::vector<std::size_t> offsets;  // of each column in the text, and of its end
};

Row row_of(const Screen& screen, int number, std::string_view blank) {
  Row row;
  for (int column = 0; column < screen.size().columns; ++column) {
    const std::string text = screen.cell({number, column}).text;
    row.offsets.push_back(row.text.size());
    row.text += text == " " ? blank : text;
  }
  row.offsets.push_back(row.text.size());
  return row;
}

void trim_end(std::string& text, char unwanted) { text.erase(text.find_last_not_of(unwanted) + 1); }

}  // namespace

std::string view_of(const Screen& screen) {
  std::string view;
  for (int row = 0; row < screen.size().rows; ++row) view += row_of(screen, row, "·").text + '\n';
  return view;
}

std::string readable_view_of(const Screen& screen) {
  std::string view;
  for (int row = 0; row < screen.size().rows; ++row) {
    view += row_of(screen, row, " ").text;
    trim_end(view, ' ');
    view += '\n';
  }
  trim_end(view, '\n');
  return view.empty() ? view : view + '\n';
}

std::optional<Position> find_on(const Screen& screen, std::string_view text) {
  for (int number = 0; number < screen.size().rows; ++number) {
    const auto [line, offsets] = row_of(screen, number, " ");
    for (std::size_t start = line.find(text); start != std::string::npos; start = line.find(text, start + 1)) {
      // The right half of a wide character shares its offset with the next column, so take the last one.
      const auto column = std::prev(std::upper_bound(offsets.begin(), offsets.end(), start));
      const bool covers_whole_cells =
          *column == start && std::binary_search(column, offsets.end(), start + text.size());
      if (covers_whole_cells) return Position{number, static_cast<int>(column - offsets.begin())};
    }
  }
  return std::nullopt;
}

std::string with_screen(std::string_view message, std::string_view readable_view) {
  std::string text(message);
  text += readable_view.empty() ? "\nThe screen is blank." : "\nThe screen:";
  while (!readable_view.empty()) {
    const std::string_view row = readable_view.substr(0, readable_view.find('\n'));
    text.append(row.empty() ? "\n  |" : "\n  | ").append(row);
    readable_view.remove_prefix(std::min(row.size() + 1, readable_view.size()));
  }
  return text;
}

}  // namespace cordon::terminal
