package picture

import (
	"bytes"
	"image/color"
	"slices"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg"

	"github.com/scalinglab/scalinglab/plots/internal/scene"
	"github.com/scalinglab/scalinglab/plots/internal/typeface"
)

// PDF returns a one-page document with the glyphs that it uses embedded.
func PDF(s scene.Scene) ([]byte, error) {
	w, h := size(s)
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: w.Points(), Ht: h.Points()}})
	epoch := time.Unix(0, 0).UTC()
	doc.SetCreationDate(epoch)
	doc.SetModificationDate(epoch)
	doc.SetCatalogSort(true)
	doc.AddUTF8FontFromBytes("DejaVuSans", "", slices.Clone(typeface.TTF())) // fpdf writes into it
	doc.SetFont("DejaVuSans", "", 10)
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	paint(pdfCanvas{doc, h}, s)
	var buf bytes.Buffer
	err := doc.Output(&buf)
	return buf.Bytes(), err
}

// pdfCanvas stands in for gonum's vgpdf, which can write no Greek. It uses the
// same PDF library, and draws only paths of straight lines.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height vg.Length
}

func (c pdfCanvas) xy(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c pdfCanvas) SetColor(clr color.Color) {
	n := color.NRGBAModel.Convert(clr).(color.NRGBA)
	r, g, b := int(n.R), int(n.G), int(n.B)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (c pdfCanvas) SetLineWidth(w vg.Length) { c.doc.SetLineWidth(w.Points()) }

func (c pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	pattern := make([]float64, len(dashes))
	for i, d := range dashes {
		pattern[i] = d.Points()
	}
	c.doc.SetDashPattern(pattern, offset.Points())
}

func (c pdfCanvas) Stroke(path vg.Path) { c.draw(path, "D") }
func (c pdfCanvas) Fill(path vg.Path)   { c.draw(path, "F") }

func (c pdfCanvas) draw(path vg.Path, style string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.xy(part.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.xy(part.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c pdfCanvas) typeset(line string, size vg.Length, start vg.Point, upright bool) {
	x, y := c.xy(start)
	c.doc.SetFontSize(size.Points())
	if upright {
		c.doc.TransformBegin()
		defer c.doc.TransformEnd()
		c.doc.TransformRotate(90, x, y)
	}
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if r > 0xfffd { // fpdf handles 16-bit characters only
			return '\ufffd'
		}
		return r
	}, line))
}
