// Runs the protocol that its arguments spell, which protocols.py generates.
#include <cstdlib>
#include <heddle/sim.hpp>
#include <list>

using namespace heddle::sim;

namespace {

constexpr int kStates = 3;
constexpr int kDown = kStates;
enum Input { kStart, kFirstMessage, kSecondMessage, kTimer, kInputs };
enum TimerUse { kLeave, kSet, kCancel };
enum Action { kNone, kCrash, kRestart, kInject, kPartition, kDropNext };

struct Reaction {
  int next, persists, timer;
  std::vector<std::pair<int, int>> sends;
};
std::vector<std::vector<Reaction>> reactions;
bool remembers = false;
History<std::list<int>> writers({0});

struct Note {
  std::vector<int> input;
  int fuel;
};

// Its state lies behind two pointers, at a new address after each step.
struct Machine : Node<Note> {
  int fuelAtStart;
  std::list<std::vector<int>> state = {{disk.read("state", 0)}};
  Timer timer = {};

  void start() { react(kStart, fuelAtStart); }
  void on(const Note& note) { react(note.input[0], note.fuel); }

  void react(int input, int fuel) {
    const Reaction reaction = pick(reactions[(self().index * kStates + state.front()[0]) * kInputs + input]);
    state = std::list<std::vector<int>>{{reaction.next}};
    if (remembers && reaction.next != 0)
      writers.update([&](auto& digest) { digest = std::list{(digest.front() * 3 + self().index + 1) % 4}; });
    if (reaction.persists != 0) disk.write("state", reaction.next);
    if (reaction.timer == kCancel) cancel(timer);
    if (fuel == 0) return;
    if (reaction.timer == kSet) timer = after(1s, [this, fuel] { react(kTimer, fuel - 1); });
    for (const auto& [to, sent] : reaction.sends) send({to}, Note{{sent}, fuel - 1});
  }
};

// Each that is never reached is reported with its number.
#define REACHES(what, number) HEDDLE_SOMETIMES(what == number)
#define REACHES_FOUR(what, a, b, c, d) \
  REACHES(what, a);                    \
  REACHES(what, b);                    \
  REACHES(what, c);                    \
  REACHES(what, d)
#define REACHES_ALL(what)           \
  REACHES_FOUR(what, 0, 1, 2, 3);   \
  REACHES_FOUR(what, 4, 5, 6, 7);   \
  REACHES_FOUR(what, 8, 9, 10, 11); \
  REACHES_FOUR(what, 12, 13, 14, 15)

}  // namespace

int main(int /*count*/, char** words) {
  const auto next = [&] { return std::atoi(*++words); };
  const int forbidden = next(), size = next(), fuel = next(), first = next(), second = next();
  const int action = next(), target = next();
  remembers = next() != 0;
  Cluster cluster({.mode = Mode::Exhaustive,
                   .stop = next() != 0 ? 1500ms : forever,
                   .fifo = next() != 0,
                   .budget = {next(), next(), next(), next(), next()}});
  reactions.resize(size * kStates * kInputs);
  for (std::vector<Reaction>& alternatives : reactions) {
    alternatives.resize(next());
    for (Reaction& reaction : alternatives) {
      reaction = {next(), next(), next(), {}};
      reaction.sends.resize(next());
      for (auto& send : reaction.sends) send = {next(), next()};
    }
  }

  const auto nodes = cluster.addMany<Machine>("n", size, fuel);
  const auto view = [&](int node) {
    return cluster.isUp(nodes[node]) ? nodes[node]->state.front()[0] : kDown;
  };
  if (action != kNone) {
    cluster.at(1ms, [&] {
      if (action == kCrash) cluster.crash(nodes[target]);
      if (action == kRestart) cluster.restart(nodes[target]);
      if (action == kInject) cluster.inject(nodes[target], Note{{kFirstMessage}, 1});
      if (action == kPartition) cluster.partition({{nodes[target]}});
      if (action == kDropNext) cluster.dropNext<Note>(nodes[target], nodes[0]);
    });
  }
  auto rule = heddle::always("allowed", [&] {
    const int pair = view(first) * 4 + (remembers ? writers->front() : view(second));
    REACHES_ALL(pair);
    return pair != forbidden;
  });
  cluster.run();
  int ending = writers->front();
  for (int node = 0; node < size; ++node) ending = (ending * 5 + view(node)) % 16;
  REACHES_ALL(ending);
}
