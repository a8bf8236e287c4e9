#include "preload/case_edits.hpp"

#include <algorithm>
#include <span>

#include "preload/preload.hpp"

namespace cordon::preload {
namespace {

using Span = journal::Edit::Span;
using EditBytes = decltype(journal::Edit::bytes);

struct TakenEdit : journal::Edit {
  EditBytes original;
};

// A private copy, since the processes that a case forks share the journal.
std::span<TakenEdit> taken_edits;
std::array<TakenEdit, journal::CaseFork{}.edits.size()> room_for_edits;

char* place_of(const journal::Edit& edit) { return reinterpret_cast<char*>(edit.address); }

// No memcpy or memcmp: a sanitizer would see them, and a test may mock them.
void copy_edited(const char* from, char* to, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) to[index] = from[index];
}

void exchange_edited(Span span, EditBytes TakenEdit::*expected, EditBytes TakenEdit::*wanted) {
  for (const TakenEdit& edit : taken_edits) {
    for (std::size_t index = 0; edit.span == span && index < edit.size; ++index) {
      if (place_of(edit)[index] != (edit.*expected)[index]) return;
    }
  }
  for (const TakenEdit& edit : taken_edits) {
    if (edit.span == span) copy_edited((edit.*wanted).data(), place_of(edit), edit.size);
  }
}

}  // namespace

void take_edits(std::size_t count) {
  undo_edits(Span::outside_case);
  const journal::CaseFork& plan = shared->case_fork;
  taken_edits = {room_for_edits.data(), std::min<std::size_t>(count, plan.edit_count)};
  for (std::size_t index = 0; index < taken_edits.size(); ++index) {
    TakenEdit& edit = taken_edits[index] = {plan.edits[index], {}};
    copy_edited(place_of(edit), edit.original.data(), edit.size);
  }
  make_edits(Span::for_good);
  make_edits(Span::outside_case);
}

void make_edits(Span span) { exchange_edited(span, &TakenEdit::original, &TakenEdit::bytes); }

void undo_edits(Span span) { exchange_edited(span, &TakenEdit::bytes, &TakenEdit::original); }

void prepare_framework_exit() {
  if (shared == nullptr) return;
  check_gtest_filter();
  shared->case_fork.frees_all_cases ? undo_edits(Span::outside_case) : make_edits(Span::outside_case);
  make_edits(Span::at_exit);
  taken_edits = {};
}

}  // namespace cordon::preload
