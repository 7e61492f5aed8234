#include "hist/batch_search.h"

#include "split/rules.h"

namespace bocage {
namespace {

/// A part must do this many additions a slot, to pay for a histogram of its own.
constexpr double kFewestAdditionsPerSlot = 6;

}  // namespace

BatchSearch::BatchSearch(const HistogramLayout& layout, const TreeConfig& config,
                         Range own_features, Collective& row_ranks, HistogramPool& pool)
    : layout_(layout), config_(config), own_features_(own_features), pool_(pool) {
  if (row_ranks.size() > 1) exchange_.emplace(layout, row_ranks);
}

void BatchSearch::stage_job(const TreeInputs& tree, const BuildJob& job, size_t count) {
  const Range parts{parts_.size(), parts_.size() + count};
  for (size_t part = 0; part < count; ++part) {
    parts_.push_back(part == 0 && job.kept ? job.kept : borrowed_.emplace_back(pool_.take()));
    // Parts follow the stripes, so a thread adds up the rows that it has just divided.
    const size_t home = part * thread_count() / count;
    for (const TilePlan& plan : tree.plans)
      build_tasks_.push_back({&job, &plan, parts, part, home});
  }
  sums_.push_back(parts_[parts.begin]);
  for (const TilePlan& plan : tree.plans) {
    for (const Slice& slice : plan.slices) scan_tasks_.push_back({&job, plan.tile, &slice, parts});
  }
}

void BatchSearch::plan_tasks(const TreeInputs& tree, std::span<const BuildJob> jobs) {
  build_tasks_.clear();
  scan_tasks_.clear();
  whole_jobs_.clear();
  parts_.clear();
  sums_.clear();

  double additions = 0, heaviest_tile = 0, slots = 1, batch_rows = 1;
  for (const TilePlan& plan : tree.plans) {
    additions += plan.additions_per_row;
    heaviest_tile = std::max(heaviest_tile, plan.additions_per_row);
    slots += double(plan.slots);
  }
  for (const BuildJob& job : jobs) batch_rows += double(tree.rows->rows_in(job.node));
  // No task should be more than its thread's share. Unless whole tiles go round, jobs of
  // unequal size need smaller ones to even out.
  const double threads = double(thread_count());
  const bool tiles_go_round = heaviest_tile * threads <= 1.25 * additions;
  const double tasks_wanted = tiles_go_round || jobs.size() == 1 ? threads : 3 * threads;
  const double task_additions = batch_rows * std::max(additions, 1.0) / tasks_wanted;
  for (const BuildJob& job : jobs) {
    const double rows = double(tree.rows->rows_in(job.node));
    const double shares = rows * heaviest_tile / task_additions;
    const double affordable = rows * additions / (kFewestAdditionsPerSlot * slots);
    const double parts = shares > 1.25 ? std::min({threads, std::ceil(shares), affordable}) : 1;
    if (parts >= 2 || exchange_) {
      stage_job(tree, job, size_t(std::max(parts, 1.0)));
    } else {
      whole_jobs_.push_back(&job);
    }
  }
  // Tile by tile, so that a thread meets the same features from one batch to the next.
  const size_t whole_tasks = tree.plans.size() * whole_jobs_.size();
  size_t position = 0;
  for (const TilePlan& plan : tree.plans) {
    for (const BuildJob* job : whole_jobs_) {
      build_tasks_.push_back({job, &plan, {}, 0, position++ * thread_count() / whole_tasks});
    }
  }
  if (sums_.empty()) return;
  std::stable_sort(build_tasks_.begin(), build_tasks_.end(),
                   [](const BuildTask& a, const BuildTask& b) { return a.home < b.home; });
}

void BatchSearch::scan(const BuildJob& job, const Tile& tile, const Slice& slice, Histogram built,
                       Worker& worker) const {
  const auto search = [&](size_t searched, Histogram histogram) {
    worker.search.improve(worker.best[searched], nodes_[searched], tile, slice, histogram);
  };
  if (job.searched != BuildJob::kNotSearched) search(job.searched, built);
  if (!job.parent) return;
  const Histogram sibling = job.parent.from(tile.slots.begin);
  subtract_slots(sibling, built, slice.slots);
  search(job.sibling_searched, sibling);
}

void BatchSearch::build(const TreeInputs& tree, const BuildTask& task, Worker& worker) {
  const BuildJob& job = *task.job;
  const Tile& tile = *task.plan->tile;
  const bool is_whole = task.parts.size() == 0;
  const Histogram home = is_whole ? job.kept : parts_[task.parts.begin + task.part];
  if (!home && !worker.scratch) worker.scratch = worker.scratch_pool.take();
  const Histogram built = home ? home.from(tile.slots.begin) : worker.scratch;

  tree.rows->list_items(job.node, task.part, is_whole ? 1 : task.parts.size(), worker.pieces);
  worker.builder.build(*task.plan, worker.pieces, tree.rows->form(), tree.count_bits, built);
  if (!is_whole) return;
  for (const Slice& slice : task.plan->slices) scan(job, tile, slice, built, worker);
}

void BatchSearch::add_parts(const ScanTask& task) const {
  const size_t first = task.tile->slots.begin;
  for (size_t part = task.parts.begin + 1; part < task.parts.end; ++part) {
    add_slots(parts_[task.parts.begin].from(first), parts_[part].from(first), task.slice->slots);
  }
}

void BatchSearch::merge_and_scan(const TreeInputs& tree) {
  if (exchange_) {
    parallel_for(scan_tasks_.size(), [&](size_t i, size_t) { add_parts(scan_tasks_[i]); });
    exchange_->merge(sums_, tree.features);
  }
  parallel_for(scan_tasks_.size(), [&](size_t i, size_t thread) {
    const ScanTask& task = scan_tasks_[i];
    if (!exchange_) add_parts(task);
    const Histogram built = parts_[task.parts.begin].from(task.tile->slots.begin);
    scan(*task.job, *task.tile, *task.slice, built, workers_[thread]);
  });
}

void BatchSearch::run(const TreeInputs& tree, std::span<const BuildJob> jobs,
                      std::span<const SearchedNode> nodes, std::span<Split> best) {
  while (workers_.size() < thread_count()) {
    size_t largest_tile = 0;
    for (const Tile& tile : layout_.tiles) largest_tile = std::max(largest_tile, tile.slots.size());
    workers_.push_back({{layout_.matrix.features, config_, own_features_},
                        {},
                        HistogramPool(largest_tile),
                        {},
                        {},
                        {}});
  }
  const std::span<Worker> workers(workers_.data(), thread_count());
  for (Worker& worker : workers) worker.best.assign(nodes.size(), {});
  nodes_ = nodes;

  plan_tasks(tree, jobs);
  parallel_for(build_tasks_.size(),
               [&](size_t i, size_t thread) { build(tree, build_tasks_[i], workers[thread]); });
  if (!sums_.empty()) merge_and_scan(tree);

  for (Histogram& histogram : borrowed_) pool_.give_back(histogram);
  borrowed_.clear();
  for (Worker& worker : workers) merge_winners(best, worker.best);
}

}  // namespace bocage
