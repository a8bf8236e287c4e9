// Decides from its type how an argument is made. No I/O.
#pragma once

#include <set>
#include <stdexcept>

#include "generate/explore/api.hpp"

namespace cordon::exploring {

// Its text names the type.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class ShapeMaker {
 public:
  // Learns from all the functions which types only the library may make. Adds to `handle_types` as it meets them.
  ShapeMaker(std::span<const Function> functions, std::vector<HandleType>& handle_types);

  // With the object of a method first. Throws Unsupported.
  std::vector<Shape> parameters_of(const Function& function);
  // Nothing unless its result is a handle.
  std::optional<Product> result_of(const Function& function);
  // The members of a struct that a test may fill in; or none of them, if it starts as zeros.
  std::optional<Shape> literal_of(const Type& type);
  [[nodiscard]] bool is_made_by_library(const Type& type) const { return made_.contains(type.name); }

 private:
  void learn_from_result(const Function& function);
  void learn_from_parameters(const Function& function);
  [[nodiscard]] bool is_plain_struct(const Type& type) const;
  [[nodiscard]] std::string token_name(const Function& function, std::size_t place) const;
  std::size_t handle_type(const Type& type, const std::string& token = {});
  Shape handle_shape(Shape shape, const Type& object, Shape::Passing passing);
  Shape token_shape(Shape shape, const std::string& token);
  Shape shape_of(const Type& declared, const std::string& name, int depth, bool is_counted = false);
  Shape pointer_shape(Shape shape, int depth, bool is_counted);
  Shape standard_shape(Shape shape, int depth);
  std::vector<Shape> members_of(const Type& type, int depth);

  std::vector<HandleType>& handle_types_;
  std::set<std::string> made_;      // structs and holders that a function makes
  std::set<std::string> stateful_;  // structs whose members depend on each other
  std::set<std::string> tokens_;
  std::set<const Function*> initialisers_;
};

}  // namespace cordon::exploring
