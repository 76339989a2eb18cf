#pragma once

// Makes a model a program, with the flags of `shoal run`. Link `shoal::harness`.

#include <shoal/harness/ensemble.hpp>
#include <shoal/harness/files.hpp>
#include <shoal/harness/interruption.hpp>
#include <shoal/harness/model.hpp>
#include <shoal/harness/program.hpp>
#include <shoal/harness/progress_bar.hpp>
#include <shoal/harness/recorder.hpp>
#include <shoal/harness/viewer.hpp>
#include <shoal/shoal.hpp>
