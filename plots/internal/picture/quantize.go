package picture

import (
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"maps"
	"slices"
)

// quantize reduces an opaque image to 256 colours, which makes a chart's PNG
// about a third of the size. Flat areas keep their exact colours.
func quantize(img *image.RGBA) *image.Paletted {
	counts, flat := map[uint32]int{}, map[uint32]bool{}
	eachRun(img, func(c uint32, from, to int) {
		counts[c] += to - from
		// A colour fills an area if it runs for some pixels, and is in the row above too.
		if above := from - img.Rect.Dx(); to-from >= 4 && above >= 0 && colorAt(img, above+1) == c {
			flat[c] = true
		}
	})
	common := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})

	// Take colours from the commonest down. One that only smooths an edge must
	// differ more from those already taken.
	var palette color.Palette
	index := make(map[uint32]uint8, len(common))
	var taken []uint32
	for _, c := range common {
		nearest, gap := 0, 1<<20
		for i, t := range taken {
			if d := distance(c, t); d < gap {
				nearest, gap = i, d
			}
		}
		if len(taken) < 256 && (gap > 1200 || gap > 4 && flat[c] && len(taken) < 220) {
			r, g, b := channels(c)
			nearest, taken = len(taken), append(taken, c)
			palette = append(palette, color.RGBA{R: r, G: g, B: b, A: 0xff})
		}
		index[c] = uint8(nearest & 0xff)
	}

	out := image.NewPaletted(img.Rect, palette)
	eachRun(img, func(c uint32, from, to int) {
		for i, k := from, index[c]; i < to; i++ {
			out.Pix[i] = k
		}
	})
	return out
}

// eachRun visits each stretch of pixels of one colour.
func eachRun(img *image.RGBA, visit func(c uint32, from, to int)) {
	for from, to, n := 0, 0, len(img.Pix)/4; from < n; from = to {
		c := colorAt(img, from)
		for to < n && colorAt(img, to) == c {
			to++
		}
		visit(c, from, to)
	}
}

func colorAt(img *image.RGBA, i int) uint32 { return binary.LittleEndian.Uint32(img.Pix[4*i:]) }

func channels(c uint32) (r, g, b uint8) {
	return uint8(c & 0xff), uint8(c >> 8 & 0xff), uint8(c >> 16 & 0xff)
}

// distance returns the squared distance between two colours.
func distance(c, d uint32) int {
	r1, g1, b1 := channels(c)
	r2, g2, b2 := channels(d)
	r, g, b := int(r1)-int(r2), int(g1)-int(g2), int(b1)-int(b2)
	return r*r + g*g + b*b
}
