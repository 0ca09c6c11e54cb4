//! A bar chart of rates, as SVG.

use askama::Template;

const BAR_HEIGHT: usize = 14;
const FULL_WIDTH: f64 = 400.0;
/// Told apart with any kind of colour blindness.
const COLOURS: [&str; 3] = ["#0072b2", "#e69f00", "#999999"];

/// Rates from 0 to 1, a bar for each series in each row. An undefined rate is written out, and has no bar.
#[derive(Debug, Clone)]
pub struct Chart {
    pub title: &'static str,
    pub series: Vec<&'static str>,
    pub rows: Vec<(String, Vec<Option<f64>>)>,
}

#[derive(Template)]
#[template(
    ext = "xml",
    source = r##"<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{{ height }}" font-family="sans-serif" font-size="12" role="img">
<title>{{ title }}</title><rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-size="15" font-weight="bold">{{ title }}</text>
{% for (x, colour, name) in legend %}<rect x="{{ x }}" y="38" width="11" height="11" fill="{{ colour }}"/><text x="{{ x + 16 }}" y="48">{{ name }}</text>
{% endfor %}{% for (y, label) in labels %}<text x="222" y="{{ y + 11 }}" text-anchor="end">{{ label }}</text>
{% endfor %}{% for bar in bars %}<rect x="230" y="{{ bar.y }}" width="{{ bar.width }}" height="12" fill="{{ bar.colour }}"/><text x="{{ bar.width + 235 }}" y="{{ bar.y + 11 }}">{{ bar.figure }}</text>
{% endfor %}<path d="M230 60V{{ height - 10 }}" stroke="#444"/>
</svg>
"##
)]
struct Drawing<'a> {
    title: &'a str,
    height: usize,
    legend: Vec<(usize, &'a str, &'a str)>,
    labels: Vec<(usize, String)>,
    bars: Vec<Bar>,
}

struct Bar {
    y: usize,
    width: usize,
    colour: &'static str,
    figure: String,
}

impl Chart {
    pub fn svg(&self) -> askama::Result<String> {
        let (mut labels, mut bars, mut y) = (Vec::new(), Vec::new(), 66);
        for (label, rates) in &self.rows {
            labels.push((y, label.chars().filter(|c| !c.is_control()).take(34).collect()));
            for (rate, colour) in rates.iter().zip(COLOURS) {
                let width = (rate.unwrap_or(0.0).clamp(0.0, 1.0) * FULL_WIDTH).round() as usize;
                bars.push(Bar { y, width, colour, figure: wardsmith_lab::score::rate(*rate) });
                y += BAR_HEIGHT;
            }
            y += BAR_HEIGHT / 2;
        }
        let legend =
            self.series.iter().zip(COLOURS).enumerate().map(|(at, (name, colour))| (230 + at * 170, colour, *name));
        Drawing { title: self.title, height: y + 10, legend: legend.collect(), labels, bars }.render()
    }
}
