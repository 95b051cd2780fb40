// Raft's leader election among three nodes, one of which may crash and restart.
// With BUG, a node does not read its vote back from disk, and so may vote twice in one term.
#include <algorithm>
#include <cstdlib>
#include <heddle/sim.hpp>
#include <map>
#include <set>

using namespace heddle::sim;

enum Role { kFollower, kCandidate, kLeader };

struct RequestVote {
  int term;
};
struct Vote {
  int term;
};

// Who has ever led each term. A rule over the nodes' fields would miss a leader that has since crashed.
History<std::map<int, std::set<Id>>> leaders;

struct Server : Node<RequestVote, Vote> {
  int lastTerm;
  int term = disk.read("term", 0);
#ifdef BUG
  Id votedFor = {};
#else
  Id votedFor = disk.read("vote", Id());
#endif
  Role role = kFollower;
  std::set<Id> votes = {};

  void start() { awaitElection(); }

  void awaitElection() {
    if (term < lastTerm) after({150ms, 300ms}, [this] { campaign(); });
  }

  void campaign() {
    if (term == lastTerm) return;
    enter(term + 1);
    role = kCandidate;
    votes = {self()};
    voteFor(self());
    broadcast(RequestVote{term});
    awaitElection();
  }

  void on(RequestVote request, Id candidate) {
    if (request.term > term) enter(request.term);
    if (request.term < term || votedFor != Id()) return;
    voteFor(candidate);
    send(candidate, Vote{term});
  }

  void on(Vote vote, Id voter) {
    if (role != kCandidate || vote.term != term) return;
    votes.insert(voter);
    if (2 * votes.size() <= peers().size() + 1) return;
    role = kLeader;
    leaders.update([&](auto& byTerm) { byTerm[term].insert(self()); });
  }

  void enter(int newer) {
    term = newer;
    role = kFollower;
    votedFor = {};
    votes.clear();
    disk.write("term", term);
  }

  void voteFor(Id candidate) {
    votedFor = candidate;
    disk.write("vote", votedFor);
  }
};

// The argument is the number of terms.
int main(int count, char** arguments) {
  Cluster cluster({.mode = Mode::Exhaustive, .budget = {.crashes = 1}});
  cluster.addMany<Server>("n", 3, count > 1 ? std::atoi(arguments[1]) : 1);
  auto safety = heddle::always("at most one leader in a term", [] {
    return std::ranges::all_of(*leaders, [](const auto& term) { return term.second.size() <= 1; });
  });
  cluster.run();
  HEDDLE_SOMETIMES(!leaders->empty());
}
