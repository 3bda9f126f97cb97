// Draws the plots of charts.py side by side, under one legend.

#let draw(layer, points) = {
  let colour = rgb(layer.colour)
  if layer.kind == "area" {
    place(polygon(fill: colour, ..points))
  } else if layer.kind == "dots" {
    for (x, y) in points { place(dx: x - 1.8pt, dy: y - 1.8pt, circle(radius: 1.8pt, fill: colour)) }
  } else if points.len() > 1 {
    let stroke = (paint: colour, thickness: 0.9pt, dash: layer.kind, join: "round")
    place(curve(stroke: stroke, curve.move(points.first()), ..points.slice(1).map(point => curve.line(point))))
  }
}

#let key(layer) = box({
  let points = (area: ((0pt, 0pt), (14pt, 0pt), (14pt, 5pt), (0pt, 5pt)), dots: ((9pt, 2.5pt),))
  box(width: 18pt, height: 5pt, draw(layer, points.at(layer.kind, default: ((0pt, 2.5pt), (14pt, 2.5pt)))))
  layer.label
})

#let plot(source, width, height) = {
  let (width, height) = (width - 16mm, height - 11mm)
  let across(x) = width * (x - source.x.low) / (source.x.high - source.x.low)
  let down(y) = height * (source.y.high - y) / (source.y.high - source.y.low)
  pad(left: 13mm, bottom: 11mm, box(width: width, height: height, {
    for (y, label) in source.y.ticks {
      place(dy: down(y), line(length: width, stroke: 0.3pt + luma(220)))
      place(dx: -12mm, dy: down(y) - 2.7pt, box(width: 10.5mm, align(right, label)))
    }
    for (x, label) in source.x.ticks {
      place(dx: across(x), dy: height, line(angle: 90deg, length: 2.5pt, stroke: 0.5pt))
      place(dx: across(x) - 8mm, dy: height + 5pt, box(width: 16mm, align(center, label)))
    }
    place(box(width: width, height: height, clip: true, outset: (y: 0.5pt), for layer in source.layers {
      draw(layer, layer.x.map(across).zip(layer.y.map(down)))
    }))
    place(rect(width: width, height: height, stroke: (left: 0.5pt, bottom: 0.5pt)))
    place(center + top, dy: height + 17pt, source.x.title)
    place(left + horizon, dx: -13mm, rotate(-90deg, reflow: true, source.y.title))
  }))
}

#let plots(sources, height) = block(breakable: false, {
  set text(7.4pt)
  let named = sources.map(source => source.layers).flatten().filter(layer => layer.label != "")
  align(center, named.dedup(key: layer => layer.label).map(key).join(h(1.2em, weak: true)))
  v(1mm)
  layout(room => grid(
    columns: (1fr,) * sources.len(),
    ..sources.map(source => plot(source, room.width / sources.len(), height)),
  ))
})
