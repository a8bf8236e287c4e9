// Types for the members that most results leave empty. An empty one takes only a pointer's room.
#pragma once

#include <memory>
#include <vector>

namespace cordon {

template <typename T>
class Thin {
 public:
  Thin() = default;
  Thin(T value) : value_(value == T() ? nullptr : std::make_unique<T>(std::move(value))) {}
  Thin(const Thin& other) : value_(other.value_ ? std::make_unique<T>(*other) : nullptr) {}
  Thin(Thin&&) noexcept = default;
  Thin& operator=(Thin other) noexcept {
    value_.swap(other.value_);
    return *this;
  }

  const T& operator*() const {
    static const T empty{};
    return value_ ? *value_ : empty;
  }
  const T* operator->() const { return &**this; }
  T& edit() {
    if (!value_) value_ = std::make_unique<T>();
    return *value_;
  }

 private:
  std::unique_ptr<T> value_;
};

template <typename Item>
class ThinVector {
 public:
  ThinVector() = default;
  ThinVector(std::vector<Item> items) {
    if (!items.empty()) edit() = std::move(items);
  }
  ThinVector(std::initializer_list<Item> items) : ThinVector(std::vector<Item>(items)) {}

  [[nodiscard]] const std::vector<Item>& vector() const { return *items_; }
  std::vector<Item>& edit() { return items_.edit(); }

  [[nodiscard]] std::size_t size() const { return items_->size(); }
  [[nodiscard]] bool empty() const { return items_->empty(); }
  [[nodiscard]] const Item* begin() const { return items_->data(); }
  [[nodiscard]] const Item* end() const { return begin() + size(); }
  [[nodiscard]] Item* begin() { return empty() ? nullptr : edit().data(); }
  [[nodiscard]] Item* end() { return begin() + size(); }
  [[nodiscard]] const Item& front() const { return items_->front(); }
  const Item& operator[](std::size_t index) const { return vector()[index]; }
  bool operator==(const ThinVector& other) const { return vector() == other.vector(); }

 private:
  Thin<std::vector<Item>> items_;
};

}  // namespace cordon
