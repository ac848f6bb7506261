package scalinglimit

// Method is a way to solve the limiting equation. The methods agree to the tolerance.
type Method int

const (
	// Coupled steps the density and its order parameters together. It is the default.
	Coupled Method = iota
	// ContractionMap is the fixed-point iteration of Theorem 4 and Remark 7. On a window of
	// time it guesses the order parameters' course, solves the linear equation that results,
	// and takes that solution's course as the next guess. Windows are 5 long, and are halved
	// when they do not converge. It is about ten times slower, and reaches t = 10⁴ at most.
	ContractionMap
)

const (
	contractionWindow  = 5
	contractionHorizon = 1e4
)

// ContractionWindow is the ContractionMap's work on one stretch of rescaled time.
type ContractionWindow struct {
	From, To float64
	// Residuals say how far each iteration moved the order parameters (relative above 1).
	Residuals []float64
	Converged bool // if not, the next window is its first half
}
