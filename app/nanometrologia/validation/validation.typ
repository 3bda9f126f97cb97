// Lays out content.json. Its strings are shown as they are, and never evaluated.
#import "plot.typ": plots
#import "style.typ": *
#let data = json("content.json")
#let title = "Validation report"

#set document(title: title + " – " + data.name)
#show: styled.with(name: data.name, mark: title)

#text(16pt, weight: "bold", fill: ink, title)
#note[Outlines, sizes and classes against a reference. The reference's own errors are part of every figure.]
#v(2mm)
#facts(data.identity, label-width: 26mm)

= #data.summary.title
#numbers(data.summary)
#if data.charts.len() > 0 {
  v(4mm)
  figure(plots(data.charts, 74mm), alt: "The size distributions, and the error of each particle")
}

#for (name, tables) in data.sections {
  let filled = tables.filter(source => source.rows.len() > 0)
  if filled.len() > 0 {
    heading(name)
    filled.map(titled).join()
  }
}

= #data.images.title
#numbers(data.images, breakable: data.images.rows.len() > 8)

#if data.pictures.len() > 0 [
  = The images with the most faults
  #block(sticky: true, {
    data.legend.pairs().map(((label, colour)) => box[#box(width: 9pt, height: 5pt, fill: rgb(colour)) #label]).join(h(1.1em, weak: true))
  })
  #grid(
    columns: (1fr, 1fr),
    gutter: 4mm,
    ..data.pictures.map(picture => grid.cell(breakable: false, {
      image(picture.file, width: 100%, height: 64mm, fit: "contain", alt: picture.caption)
      block(above: 4pt, text(7.2pt, picture.caption))
    })),
  )
]
#align(center, note[End of report])
