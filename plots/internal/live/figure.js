// Swaps the picture of every figure in the page for its live chart. The lines
// are joined before use, so each statement ends in a semicolon and each comment
// has a line to itself.
(() => {
  const fetchScript = (url) => new Promise((resolve, reject) => {
    // Where require.js is present, ECharts registers with it and sets no global.
    if (window.define?.amd && window.requirejs) return window.requirejs([url], resolve, reject);
    const script = document.createElement('script');
    script.onload = () => (window.echarts ? resolve(window.echarts) : reject());
    script.onerror = reject;
    script.src = url;
    document.head.append(script);
  });

  const fromKernel = async () => {
    const config = JSON.parse(document.getElementById('jupyter-config-data').textContent);
    return fetchScript(config.baseUrl + 'kernelspecs/scalinglab/echarts.min.js');
  };

  // The figures of a page share one attempt to load ECharts.
  const library = async () => window.echarts ?? (window.scalinglabECharts ??= fromKernel()
    .catch(() => fetchScript('https://go-echarts.github.io/go-echarts-assets/assets/echarts.min.js'))
    .then((echarts) => (window.echarts = echarts))
    .finally(() => delete window.scalinglabECharts));

  const number = (v, digits = 6) => {
    const short = Number(v.toPrecision(digits)), size = Math.abs(short);
    return (size && (size < 1e-4 || size >= 1e6) ? short.toExponential() : String(short)).replace(/^-/, '−');
  };

  // ECharts counts an axis's ends as ticks, round or not, and a zoom brings ticks
  // that the scene has no label for. Fixed ticks are drawn as lines with labels,
  // so such an axis labels only its ends, once a zoom has left too few of them.
  const tickLabel = ({ ticks, fixed }, extent) => (v) => {
    const [min, max] = extent(), near = (at) => Math.abs(at - v) <= 1e-9 * (fixed ? Math.abs(v) : max - min);
    const atEnd = near(min) || near(max);
    if (fixed) return atEnd && ticks.filter(([at]) => at >= min && at <= max).length < Math.min(2, ticks.length) ? number(v, 3) : '';
    return ticks.find(([at]) => near(at))?.[1] ?? (atEnd ? '' : number(v, 12));
  };

  const heatCell = ({ xEdges, yEdges }) => (_, api) => {
    const i = api.value(0), j = api.value(1);
    const [x, bottom] = api.coord([xEdges[i], yEdges[j]]).map(Math.round);
    const [right, y] = api.coord([xEdges[i + 1], yEdges[j + 1]]).map(Math.round);
    return { type: 'rect', shape: { x, y, width: right - x, height: bottom - y }, style: { fill: api.visual('color') } };
  };

  // Rows are [colour, name, value]. Names are users' text, so they never pass through HTML.
  const table = (rows) => {
    const element = document.createElement('div');
    element.style.cssText = 'display:grid;grid-template-columns:auto auto auto;gap:2px 8px';
    for (const [color, name, value] of rows) {
      const cells = [color ? '●' : '', name, value].map((textContent) => Object.assign(document.createElement('span'), { textContent }));
      cells[0].style.color = color;
      cells[2].style.cssText = 'text-align:right;font-weight:600';
      element.append(...cells);
    }
    return element;
  };

  // Lists every series of the panel at its point nearest to the pointer.
  const tooltip = (state) => (params) => {
    const [hit] = [params].flat(), { series, xAxis, yAxis } = state.frame;
    const own = series[hit.seriesIndex], panel = own.xAxisIndex ?? 0;
    const xName = xAxis[panel].name || 'x', yName = yAxis[panel].name || 'y', [x, y, z] = hit.value;
    if (own.lab) {
      return table([['', xName, number(own.lab.x[x])], ['', yName, number(own.lab.y[y])], [hit.color, own.lab.label || 'value', number(z)]]);
    }
    const rows = [['', xName, number(x, 9)]];
    if (!Array.isArray(params)) return table([...rows, [own.color, own.name ?? yName, number(y)]]);
    for (const s of series) {
      if ((s.xAxisIndex ?? 0) !== panel || s.silent || !s.data || state.shown[s.name] === false) continue;
      const [at, value] = s.data.filter((p) => p[1] !== null).reduce((a, b) => (Math.abs(b[0] - x) < Math.abs(a[0] - x) ? b : a));
      rows.push([s.color, (s.name ?? yName) + (at === x ? '' : ` (at ${number(at, 4)})`), number(value)]);
    }
    return table(rows);
  };

  const draw = (echarts, figure) => {
    const { option, width, height } = JSON.parse(figure.querySelector('script').textContent);
    const base = option.baseOption ?? option, frames = option.options ?? [option];
    const state = { frame: frames[base.timeline?.currentIndex ?? 0], shown: {} };
    const each = (list, edit) => [list ?? []].flat().forEach((item, i) => item.lab && edit(item, i));
    for (const frame of frames) {
      for (const name of ['xAxis', 'yAxis']) {
        each(frame[name], (axis, i) => {
          const extent = () => chart.getModel().getComponent(name, i).axis.scale.getExtent();
          (axis.axisLabel ??= {}).formatter ??= tickLabel(axis.lab, extent);
        });
      }
      each(frame.series, (series) => (series.renderItem = heatCell(series.lab)));
    }
    each(base.legend, (legend) => (legend.formatter = () => legend.lab.text));
    if (base.tooltip) base.tooltip.formatter ??= tooltip(state);

    // The chart keeps its layout, and shrinks as a whole in a narrow window.
    const holder = document.createElement('div'), element = document.createElement('div');
    holder.style.cssText = `position:relative;width:${width}px;max-width:100%;aspect-ratio:${width}/${height};overflow:hidden;border-radius:6px`;
    element.style.cssText = `position:absolute;width:${width}px;height:${height}px;transform-origin:0 0`;
    element.className = 'scalinglab-chart';
    const picture = figure.querySelector('img');
    element.role = 'img';
    element.ariaLabel = picture.alt;
    const devicePixelRatio = Math.max(2, window.devicePixelRatio) * Math.min(1, Math.max(0.6, figure.clientWidth / width || 1));
    const chart = echarts.init(element, null, { width, height, devicePixelRatio });
    chart.setOption(option);
    chart.on('timelinechanged', (event) => (state.frame = frames[event.currentIndex]));
    chart.on('legendselectchanged', (event) => (state.shown = event.selected));
    holder.append(element);
    picture.replaceWith(holder);
    new ResizeObserver(() => (element.style.transform = `scale(${holder.clientWidth / width || 1})`)).observe(holder);
  };

  for (const figure of document.querySelectorAll('.scalinglab-figure')) {
    // An untrusted output has lost its script, and keeps its picture.
    if (figure.started || !figure.querySelector('script')) continue;
    figure.started = true;
    library().then((echarts) => draw(echarts, figure))
      .catch((error) => console.warn('scalinglab: showing the picture, as the live chart failed:', error));
  }
})();
