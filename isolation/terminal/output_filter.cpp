#include "output_filter.hpp"

#include <algorithm>
#include <cstdlib>

#include "utf8.hpp"

namespace cordon::terminal {
namespace {

constexpr char escape = '\x1b';
constexpr const char* replacement = "\uFFFD";
// libvterm decodes each run into an array on the stack.
constexpr std::size_t longest_run = 1024;
constexpr std::size_t longest_sequence = 1024;
constexpr int largest_number = 9999;
constexpr std::ptrdiff_t most_parameters = 16;

bool is_within(char byte, int first, int last) {
  return static_cast<unsigned char>(byte) >= first && static_cast<unsigned char>(byte) <= last;
}

bool fits(std::string_view parameters) {
  const auto separates = [](char byte) { return byte == ';' || byte == ':'; };
  return std::ranges::count_if(parameters, separates) < most_parameters;
}

std::string_view take_field(std::string_view& fields) {
  const std::string_view field = fields.substr(0, fields.find(';'));
  fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  return field;
}

}  // namespace

void OutputFilter::feed(std::string_view output) {
  for (const char byte : output) take(byte);
  flush_text();
}

void OutputFilter::take(char byte) {
  if (!character_.empty() && !continues_character(byte)) {
    character_.clear();
    add_character(replacement);
  }
  const bool cancels = byte == '\x18' || byte == '\x1a';
  if (byte == escape || cancels) {
    flush_text();
    sequence_.clear();
    number_.reset();
    state_ = cancels ? State::text : State::escape;
  } else if (state_ == State::string) {
    // Titles, links and pictures change no cell.
    if (byte == '\a') state_ = State::text;
  } else if (state_ == State::text) {
    take_text(byte);
  } else if (is_within(byte, 0, 0x1f)) {
    write_({&byte, 1});
  } else if (!is_within(byte, 0x20, 0x7e) || sequence_.size() > longest_sequence) {
    state_ = State::text;
  } else {
    state_ == State::escape ? take_escape(byte) : take_parameter(byte);
  }
}

void OutputFilter::take_text(char byte) {
  character_ += byte;
  const bool can_start = is_within(character_.front(), 0, 0x7f) || is_within(character_.front(), 0xc2, 0xf4);
  if (can_start && character_.size() < character_length(character_.front())) return;
  const bool is_c1_control = character_.front() == '\xc2' && is_within(byte, 0x80, 0x9f);
  if (!is_c1_control) add_character(can_start ? character_ : replacement);
  character_.clear();
}

void OutputFilter::add_character(const std::string& character) {
  text_ += character;
  if (!is_within(character.front(), 0, 0x1f)) last_character_ = character;
  if (text_.size() >= longest_run) flush_text();
}

void OutputFilter::flush_text() {
  if (!text_.empty()) write_(text_);
  text_.clear();
}

void OutputFilter::take_escape(char byte) {
  const bool is_introducer = std::string_view("[]P_^X").find(byte) != std::string_view::npos;
  if (sequence_.empty() && is_introducer) {
    state_ = byte == '[' ? State::control_sequence : State::string;
    return;
  }
  sequence_ += byte;
  if (is_within(byte, 0x20, 0x2f)) return;
  state_ = State::text;
  // libvterm obeys an introducer even after an intermediate byte, and would take the next text for parameters.
  if (sequence_.size() <= 2 && !is_introducer) write_(escape + sequence_);
}

void OutputFilter::take_parameter(char byte) {
  if (is_within(byte, '0', '9')) {
    number_ = std::min(number_.value_or(0) * 10 + (byte - '0'), largest_number);
    return;
  }
  if (number_) sequence_ += std::to_string(*number_);
  number_.reset();
  if (byte < '@') return sequence_.push_back(byte);
  state_ = State::text;
  write_control_sequence(byte);
}

void OutputFilter::write_control_sequence(char final_byte) {
  const bool is_plain = sequence_.find_first_not_of("0123456789;:") == std::string::npos;
  if (is_plain && final_byte == 'm' && !sequence_.empty()) {
    write_attributes();
  } else if (final_byte == 'b') {
    const int count = is_plain && !last_character_.empty() ? std::max(std::atoi(sequence_.c_str()), 1) : 0;
    for (int done = 0; done < count; ++done) add_character(last_character_);
  } else if (sequence_.empty() && (final_byte == 's' || final_byte == 'u')) {
    write_(final_byte == 's' ? "\0337" : "\0338");  // libvterm knows only these forms of save and restore
  } else if (sequence_.starts_with('?') && (final_byte == 'h' || final_byte == 'l')) {
    // libvterm sets only the first mode of a list, and ncurses asks for the mouse with two.
    for (std::string_view rest = std::string_view(sequence_).substr(1); !rest.empty();) {
      if (const std::string mode(take_field(rest)); fits(mode)) write_("\x1b[?" + mode + final_byte);
    }
  } else if (fits(sequence_)) {
    write_("\x1b[" + sequence_ + final_byte);
  }
}

// One at a time, and without the colour of an underline, whose numbers libvterm would take for attributes.
void OutputFilter::write_attributes() {
  sequence_ += ';';
  for (std::string_view rest = sequence_; !rest.empty();) {
    std::string attribute(take_field(rest));
    if (attribute == "38" || attribute == "48" || attribute == "58") {
      for (int left = rest.starts_with("2;") ? 4 : 2; left > 0; --left) attribute.append(";").append(take_field(rest));
    }
    // The colour space in "38:2::r:g:b".
    if (const std::size_t gap = attribute.find("::"); gap != std::string::npos) attribute.erase(gap, 1);
    if (!attribute.starts_with("58") && fits(attribute)) write_("\x1b[" + attribute + 'm');
  }
}

}  // namespace cordon::terminal
