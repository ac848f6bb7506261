// Package plots draws the results of package scalinglimit, and numbers of your own.
//
// Every chart is a [Figure]. Its setters return a copy, and any error waits for
// [Figure.Show] or [Figure.Save], so a chart takes one line:
//
//	plots.MSE(both).LogY().Title("Lasso").Show()
//
// Theory is always a solid line. Simulation is markers, bands and bars. Colours
// tell cases apart, and suit colour-blind readers.
package plots
