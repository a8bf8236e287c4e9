// A visitor made of lambdas, for the variants that carry messages and events.
#pragma once

namespace cordon {

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace cordon
