//go:build integration

package plots

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// echartsSource returns the lab's copy of ECharts, or else fetches one with npm.
func echartsSource(t *testing.T) []byte {
	t.Helper()
	script, err := localECharts()
	if err != nil {
		t.Fatal(err)
	}
	if script != nil {
		return script
	}
	dir := t.TempDir()
	npm := exec.CommandContext(t.Context(), "npm", "install", "--prefix", ".", "--no-audit", "--no-fund", "--ignore-scripts", "echarts@5.4.3")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		t.Fatalf("npm: %v\n%s", err, out)
	}
	return read(t, filepath.Join(dir, "node_modules", "echarts", "dist", "echarts.min.js"))
}

// tab is a Chromium tab that can reach nothing but loopback.
type tab struct{ ctx context.Context }

func newTab(t *testing.T) tab {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU, chromedp.WindowSize(1000, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{ctx}
}

func do[T any](t *testing.T, b tab, action chromedp.Action[T]) T {
	t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// open loads a page and waits for so many live charts. The first is then `chart`.
func (b tab) open(t *testing.T, url string, charts int) {
	t.Helper()
	do(t, b, chromedp.Navigate(url))
	do(t, b, chromedp.Poll[bool](fmt.Sprint(`document.querySelectorAll('div.scalinglab-chart canvas').length === `, charts)))
	evaluate[bool](t, b, `!!(window.chart = echarts.getInstanceByDom(document.querySelector('div.scalinglab-chart')))`)
}

func (b tab) show(t *testing.T, f Figure) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a figure é.html")
	if err := f.Save(path); err != nil {
		t.Fatal(err)
	}
	b.open(t, "file://"+filepath.ToSlash(path), 1)
}

func evaluate[T any](t *testing.T, b tab, expression string) T {
	t.Helper()
	return do(t, b, chromedp.Evaluate[T](expression))
}

// drawnText returns every line of text on the chart's canvas.
func (b tab) drawnText(t *testing.T) []string {
	t.Helper()
	return evaluate[[]string](t, b, `chart.getZr().storage.getDisplayList(true).filter(e => e.type === 'tspan').map(e => e.style.text)`)
}

// hover moves the pointer to a point of the data, and returns the tooltip's text.
func (b tab) hover(t *testing.T, x, y float64) string {
	t.Helper()
	at := evaluate[[2]float64](t, b, fmt.Sprintf(`{
		const box = chart.getDom().getBoundingClientRect(), [x, y] = chart.convertToPixel({gridIndex: 0}, [%g, %g]);
		[box.x + x, box.y + y] }`, x, y))
	do(t, b, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	text := do(t, b, chromedp.Poll[string](`chart.getDom().innerText.trim()`))
	return strings.Join(strings.Fields(text), " ")
}

func TestBrowser(t *testing.T) {
	echarts := echartsSource(t)
	script := filepath.Join(t.TempDir(), "echarts.min.js")
	write(t, script, string(echarts))
	t.Setenv("SCALINGLAB_ECHARTS", script)
	b := newTab(t)

	t.Run("a saved page draws the data", func(t *testing.T) {
		b.show(t, Line("halves", xs, ys).LogY())
		got := evaluate[[][]float64](t, b, `chart.getOption().series[0].data`)
		if want := [][]float64{{1, 0.5}, {2, 0.25}, {3, 0.125}}; !reflect.DeepEqual(got, want) {
			t.Errorf("the data are %v, want %v", got, want)
		}
		rgb := evaluate[[]int](t, b, `{
			const canvas = chart.getDom().querySelector('canvas'), zoom = canvas.width / chart.getWidth();
			const [x, y] = chart.convertToPixel({gridIndex: 0}, [1.5, Math.sqrt(0.125)]);
			[...canvas.getContext('2d').getImageData(zoom * x, zoom * y, 1, 1).data] }`)
		if !slices.Equal(rgb, []int{0x00, 0x72, 0xb2, 0xff}) {
			t.Errorf("the canvas is %v where the line should be", rgb)
		}
	})

	t.Run("text shows as typed", func(t *testing.T) {
		b.show(t, Line("1"+awkward, xs, ys).Title("2"+awkward).XLabel("3"+awkward).VLine("4"+awkward, 2).Note("5"+awkward))
		drawn := b.drawnText(t)
		for i := range 5 {
			if want := fmt.Sprint(i+1, awkward); !slices.Contains(drawn, want) {
				t.Errorf("%q is not among %q", want, drawn)
			}
		}
		if got := evaluate[string](t, b, `document.title`); got != "2"+awkward {
			t.Errorf("the page's title is %q", got)
		}
		if got := b.hover(t, 2, 0.3); !strings.Contains(got, "1"+awkward+" 0.25") {
			t.Errorf("the tooltip is %q", got)
		}
	})

	t.Run("axes keep labels after a zoom", func(t *testing.T) {
		b.show(t, Line("", xs, ys).LogY())
		evaluate[bool](t, b, `chart.dispatchAction({type: 'dataZoom', batch: [
			{dataZoomIndex: 0, startValue: 1.513, endValue: 1.587}, {dataZoomIndex: 1, startValue: 0.321, endValue: 0.349}]}), true`)
		if got := b.drawnText(t); !slices.Contains(got, "1.55") || slices.Contains(got, "1.513") || !slices.Contains(got, "0.321") {
			t.Errorf("the labels are %q", got)
		}
	})

	t.Run("a heat map's tooltip reads its cell", func(t *testing.T) {
		b.show(t, HeatMap("z", []float64{10, 20}, []float64{3, 4}, [][]float64{{1, 2}, {5, 7}}))
		if got := b.hover(t, 10, 4); got != "x 10 y 4 ● z 5" {
			t.Errorf("the tooltip is %q", got)
		}
	})

	t.Run("the slider changes the data", func(t *testing.T) {
		b.show(t, film())
		evaluate[bool](t, b, `chart.dispatchAction({type: 'timelineChange', currentIndex: 3}), true`)
		peak := evaluate[[]float64](t, b, `chart.getOption().series.find(s => s.name === 'theory').data.reduce((a, b) => b[1] > a[1] ? b : a)`)
		if peak[0] < 2.9 || peak[0] > 3.1 || peak[1] < 0.249 || peak[1] > 0.25 {
			t.Errorf("frame 3 peaks at %v, want (3, 1/4)", peak)
		}
	})

	t.Run("live charts have the text of their pictures", func(t *testing.T) {
		for name, f := range gallery() {
			if len(f.chart.Frames) > 1 || name == "grid" { // ECharts leaves a series with no points out of the legend
				continue
			}
			b.show(t, f)
			s, err := f.still()
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for _, text := range s.AllTexts() {
				want = append(want, text.Lines...)
			}
			got := slices.DeleteFunc(b.drawnText(t), func(s string) bool { return s == "" })
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("%s has the text %q, want %q", name, got, want)
			}
		}
	})

	bundle, err := Line("halves", xs, ys).bundle()
	if err != nil {
		t.Fatal(err)
	}
	notebook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/base/kernelspecs/scalinglab/echarts.min.js":
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
			_, _ = w.Write(echarts)
		case "/online", "/offline":
			base := map[string]string{"/online": "/base/", "/offline": "/none/"}[r.URL.Path]
			_, _ = fmt.Fprintf(w, `<!DOCTYPE html><meta charset="utf-8"><script>console.warn = () => window.warned = true</script>`+
				`<script id="jupyter-config-data" type="application/json">{"baseUrl": %q}</script>%s%[2]s`, base, bundle["text/html"])
		default:
			http.NotFound(w, r)
		}
	}))
	defer notebook.Close()

	t.Run("one output shown twice loads the kernel's script", func(t *testing.T) {
		b.open(t, notebook.URL+"/online", 2)
	})

	t.Run("with no ECharts the picture stays", func(t *testing.T) {
		do(t, b, chromedp.Navigate(notebook.URL+"/offline"))
		do(t, b, chromedp.Poll[bool](`window.warned`))
		if got := evaluate[int](t, b, `[...document.images].filter(i => i.naturalWidth > 0 && i.clientWidth === 680).length`); got != 2 {
			t.Errorf("%d pictures show, want 2", got)
		}
	})
}
