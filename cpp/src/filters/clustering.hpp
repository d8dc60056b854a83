#pragma once

#include <vector>

#include "correlation/plane_bank.hpp"

namespace corrfilt::filters {

/// Indices of views, the most typical first.
using Cluster = std::vector<Index>;

/// Sorts views of unit length into at most `count` clusters by k-means, in which two views are as
/// alike as their highest correlation at any shift. Their shape is one that a PlaneBank takes.
std::vector<Cluster> cluster_views(const Planes& views, Index count);

/// The mean of a cluster's views, each shifted on to the first, at unit length.
Image<float> aligned_mean(const Planes& views, const Cluster& cluster);

}  // namespace corrfilt::filters
