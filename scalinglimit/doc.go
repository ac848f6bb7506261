// Package scalinglimit predicts what an online learning algorithm will do, and checks
// the prediction against the algorithm itself.
//
// One model drives both theory and experiment, through three verbs:
//
//	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Penalty(sl.L1(0.1)).StepSize(0.2)
//
//	limit, err := model.Limit().Until(10).Solve()                 // the limiting equation
//	runs, err := model.Simulate().Dimension(2000).Until(10).Run() // the real algorithm
//	both, err := model.Compare().Dimension(2000).Until(10).Run()  // one against the other
//
// Builders are values: a setter returns a changed copy, and the final verb checks every
// setting. Results are plain data that carry their parameters and their errors. Long work
// shows its progress, and each final verb has a form that takes a context.
//
// Functions that you pass in may be called from several goroutines at once. If one panics,
// or returns NaN or ±Inf, the verb returns an error that names it and its argument.
//
// The mean-field models follow C. Wang, J. Mattingly and Y. M. Lu, "Scaling Limit: Exact
// and Tractable Analysis of Online Learning Algorithms". Their time is rescaled: at
// dimension n, time t means ⌊nt⌋ samples.
package scalinglimit
