/** The sample's images with their outlines, one at a time: a look at what the numbers come from. */
import { api, latest } from "../js/api.js";
import { fill, h, svg } from "../js/dom.js";
import { samplePage } from "../js/sample.js";
import { pager, refill } from "../js/table.js";
import { levelFor, tilesOf } from "../js/tiles.js";
import { errorState } from "../js/ui.js";
import { classColour, CLASSES, classLabel } from "../js/vocabulary.js";

const [WIDTH_PX, HEIGHT_PX] = [400, 290];
// Those that their place keeps out of the result are drawn too, or they would look missed.
const LEFT_OUT = "#aab4c0";

function picture(image, particles) {
  const { width, height } = image;
  const zoom = Math.min(WIDTH_PX / width, HEIGHT_PX / height);
  const path = ([name, group]) => svg("path", { d: group.map(({ xy }) => `M${xy.join(" ")}z`).join(""), stroke: name ? classColour(name) : LEFT_OUT });
  const groups = Map.groupBy(particles, (particle) => !particle.excluded && particle.class);
  const outlines = svg("svg", { viewBox: `0 0 ${width} ${height}` }, [...groups].map(path));
  const style = { width: `${zoom * width}px`, aspectRatio: `${width} / ${height}` };
  const link = { href: samplePage("editor", { image: image.id }), title: `Open ${image.name} in the editor`, style };
  return h("a", link, tilesOf(image, levelFor(image, zoom)), outlines);
}

/** `show` takes the API's images that are in the result. */
export function outlinePreview() {
  let images = [];
  let index = 0;
  let drawn;
  const [header, body] = [h("header"), h("div", { class: "preview" })];
  const leftOut = h("span", { class: "check" }, h("span", { class: "swatch", style: { background: LEFT_OUT } }), "Cut or excluded");
  const legend = h("div", { class: "stack small" }, Object.keys(CLASSES).map(classLabel), leftOut);
  const load = latest(
    async (signal) => {
      const image = images[index];
      const turn = pager({ offset: index, limit: 1, total: images.length }, (to) => ((index = to), load()));
      refill(header, h("h2", {}, "Outlines"), h("span", { class: "muted small truncate" }, image.name), images.length > 1 && turn);
      if (JSON.stringify(image) === drawn) return;
      const { particles } = await api.get(`/images/${image.id}/outlines`, {}, signal);
      fill(body, picture(image, particles), legend);
      drawn = JSON.stringify(image);
    },
    (error) => ((drawn = null), fill(body, errorState(error, load))),
  );
  return {
    element: h("section", { class: "card span-3" }, header, body),
    show(list) {
      index = Math.max(0, list.findIndex(({ id }) => id === images[index]?.id));
      images = list;
      if (images.length) load();
    },
  };
}
