#include "exact/exact_finder.h"

#include "base/parallel.h"
#include "exact/node_rows.h"
#include "exact/run_search.h"
#include "split/rules.h"
#include "stats/quantize.h"

namespace bocage {
namespace {

using namespace exact;

constexpr size_t kLinksPerTask = 4096;
constexpr size_t kFewestLinksForThreads = 16'384;
constexpr size_t kCostOfRun = 32;  // in links

class ExactFinder final : public GradientFinder {
 public:
  ExactFinder(const Table& table, std::span<const u32> categories, const TreeConfig& config,
              Range own_features)
      : table_(table),
        categories_(categories.begin(), categories.end()),
        config_(config),
        columns_(table_, categories_, own_features),
        rows_(table_, categories_),
        row_sums_(table.rows),
        sampled_(table.rows) {}

  NodeSums start(const RowGradients& gradients, std::span<const u8> features) override {
    const Quantized quantized = quantize_wide(gradients, solo(), row_sums_.data());
    scale_ = quantized.scale;
    pack_bits(gradients.sampled, sampled_);
    runs_.assign(1, columns_.restart(features, gradients.sampled.empty() ? nullptr : &sampled_));
    rows_.restart();
    place_of_node_.clear();
    siblings_.clear();
    return scale_.real(quantized.total);
  }

  /// The columns are divided by the next search, which then scans each run while it is in cache.
  void apply(std::span<const AppliedSplit> splits) override {
    rows_.apply(splits);
    siblings_.clear();
    for (const AppliedSplit& applied : splits) {
      siblings_.push_back({std::move(runs_[applied.node]), applied.left});
      runs_.resize(std::max(runs_.size(), size_t(applied.left) + 2));
    }
  }

  void search(std::span<const OpenNode> nodes, std::span<Split> best) override {
    begin_search(nodes);
    const RowBits* goes_left = is_divided(nodes[0]) ? nullptr : &rows_.goes_left();
    const std::vector<Task> tasks = plan_tasks();
    run_tasks(tasks.size(), planned_links_ >= kFewestLinksForThreads,
              [&](size_t index, size_t thread) {
                const auto [siblings, share] = tasks[index];
                Worker& worker = workers_[thread];
                for (size_t i = share.begin; i < share.end; ++i) {
                  if (goes_left == nullptr) {
                    search_run(worker, siblings->first_child, i, siblings->runs[i]);
                    continue;
                  }
                  const auto [left, right] =
                      columns_.divide(siblings->runs[i], *goes_left, worker.spare.data());
                  search_run(worker, siblings->first_child, i, left);
                  search_run(worker, siblings->first_child + 1, i, right);
                }
              });
    for (Worker& worker : workers_) merge_winners(best, worker.best);
    for (const OpenNode& node : nodes) {
      std::erase_if(runs_[node.id], [](const Run& run) { return run.size == 0; });
    }
  }

  void close(std::span<const i32> nodes) override {
    for (const i32 node : nodes) runs_[node] = std::vector<Run>();
  }

  void find_leaves(const Tree& tree, std::span<u32> leaf_of_row) override {
    rows_.find_leaves(tree, leaf_of_row);
  }

 private:
  static constexpr size_t kNotSearched = ~size_t{0};

  /// The runs of a node that has been split, waiting to be divided between its children.
  struct Siblings {
    std::vector<Run> runs;
    i32 first_child;
    i32 children = 2;
  };

  struct Task {
    const Siblings* siblings;
    Range runs;
  };

  struct Worker {
    RunSearch search;
    Buffer<u32> spare;
    std::vector<Split> best;  // for each node under search
  };

  /// Whether the node has its own runs already. It then has no sibling to share them with.
  static bool is_divided(const OpenNode& node) { return node.id == 0 || node.is_repeat; }

  void begin_search(std::span<const OpenNode> nodes) {
    if (is_divided(nodes[0])) {
      siblings_.clear();
      for (const OpenNode& node : nodes) siblings_.push_back({runs_[node.id], node.id, 1});
    }
    nodes_ = nodes;
    scans_.clear();
    place_of_node_.resize(runs_.size() + 1, kNotSearched);
    for (const OpenNode& node : nodes) {
      place_of_node_[node.id] = scans_.size();
      scans_.emplace_back(config_, scale_, node);
    }
    while (workers_.size() < thread_count()) {
      workers_.push_back(
          {{table_, categories_, config_, row_sums_.data()}, Buffer<u32>(table_.rows), {}});
    }
    for (Worker& worker : workers_) worker.best.assign(nodes.size(), {});
  }

  /// Also makes room for the runs of the nodes under search.
  std::vector<Task> plan_tasks() {
    std::vector<Task> tasks;
    planned_links_ = 0;
    for (const Siblings& siblings : siblings_) {
      bool is_searched = false;
      for (i32 child = siblings.first_child; child < siblings.first_child + siblings.children;
           ++child) {
        if (place_of_node_[child] == kNotSearched) continue;
        runs_[child].resize(siblings.runs.size());
        is_searched = true;
      }
      if (!is_searched) continue;
      size_t links = kLinksPerTask;
      for (size_t i = 0; i < siblings.runs.size(); ++i) {
        if (links >= kLinksPerTask) {
          tasks.push_back({&siblings, {i, i}});
          links = 0;
        }
        ++tasks.back().runs.end;
        links += siblings.runs[i].size + kCostOfRun;
        planned_links_ += siblings.runs[i].size;
      }
    }
    return tasks;
  }

  void search_run(Worker& worker, i32 node, size_t index, const Run& run) {
    const size_t place = place_of_node_[node];
    if (place == kNotSearched) return;
    runs_[node][index] = run;
    if (run.size == 0 || !nodes_[place].allows(run.feature)) return;
    worker.search.improve({nodes_[place], scans_[place], worker.best[place]}, run,
                          columns_.links(run));
  }

  const Table table_;
  const std::vector<u32> categories_;
  const TreeConfig config_;
  PresortedColumns columns_;
  NodeRows rows_;
  std::vector<Worker> workers_;

  // The tree in hand.
  Buffer<FixedSums> row_sums_;
  FixedScale scale_;
  RowBits sampled_;
  std::vector<std::vector<Run>> runs_;  // of each node that may yet be split
  std::vector<Siblings> siblings_;

  // The search in hand.
  std::span<const OpenNode> nodes_;
  size_t planned_links_ = 0;
  std::vector<NodeScan> scans_;
  std::vector<size_t> place_of_node_;  // in `nodes_`; stale for nodes of earlier searches
};

}  // namespace

std::unique_ptr<GradientFinder> make_exact_finder(const Table& table,
                                                  std::span<const u32> categories,
                                                  const TreeConfig& config, Range own_features) {
  return std::make_unique<ExactFinder>(table, categories, config, own_features);
}

}  // namespace bocage
