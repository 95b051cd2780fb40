// A request's helpers, as forked processes that each send one reply.
#pragma once

#include <vector>

#include "reductions/results.hpp"
#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {

class Helpers final : public Crew {
 public:
  Helpers(Execution& execution, const request::Explore& request, Results& results)
      : execution_(execution), request_(request), results_(results) {}
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  ~Helpers() override { dismiss(); }

  [[nodiscard]] unsigned vacancies() const override {
    return isRefused_ ? 0 : request_.helpers - static_cast<unsigned>(helpers_.size());
  }
  [[nodiscard]] bool empty() const override { return helpers_.empty(); }
  void hire(const std::function<void(Results&)>& job) override;
  void collect(bool waitsForAll) override;
  void dismiss() override;

 private:
  struct Helper {
    int process;
    Descriptor socket;
  };

  [[noreturn]] void help(int socket, const std::function<void(Results&)>& job) noexcept;

  Execution& execution_;
  const request::Explore& request_;
  Results& results_;
  std::vector<Helper> helpers_;
  std::vector<int> unreaped_;  ///< They have reported, and take a while to give their memory back.
  bool isRefused_ = false;     ///< The system has no room for another.
};

}  // namespace heddle
