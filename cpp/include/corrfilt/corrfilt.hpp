#pragma once

// The whole public interface. Bad arguments throw std::invalid_argument, and failed file
// operations std::filesystem::filesystem_error.

#include <corrfilt/classifier.hpp>
#include <corrfilt/correlation.hpp>
#include <corrfilt/detector.hpp>
#include <corrfilt/eigenfaces.hpp>
#include <corrfilt/evaluation.hpp>
#include <corrfilt/features.hpp>
#include <corrfilt/fields.hpp>
#include <corrfilt/filters.hpp>
#include <corrfilt/image.hpp>
#include <corrfilt/linalg.hpp>
#include <corrfilt/models.hpp>
#include <corrfilt/peaks.hpp>
#include <corrfilt/pulse.hpp>
#include <corrfilt/qcf.hpp>
#include <corrfilt/registration.hpp>
#include <corrfilt/rejection.hpp>
#include <corrfilt/runtime.hpp>
#include <corrfilt/windows.hpp>
