overlap_test(calibrate SOURCES fit_test.cpp USES fit)
