/** The stopwatch of benchmarks/editor.py. It runs in the page before the page's own scripts, and only watches. */
(() => {
  const load = (name) => import(new URL(`${name}.js`, document.querySelector("script[src*=editor]").src));
  /** The time just after the next frame is drawn. */
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const until = async (condition) => {
    while (!condition()) await drawn();
    return performance.now();
  };

  let input = 0;
  for (const type of ["pointerup", "keydown"]) addEventListener(type, (event) => (input = event.timeStamp), true);

  let edit = null;
  let view = null;
  let frames = [];
  const loaded = new Promise((done) => addEventListener("DOMContentLoaded", done)).then(async () => {
    const [{ state }, { map }, { editListeners }] = await Promise.all(["store", "viewer", "edits"].map(load));
    const headline = document.querySelector("#headline");
    editListeners.add((_, saved) => {
      const start = input;
      edit = saved.then(async (answer) => {
        if (!answer) throw new Error(document.querySelector("#toasts").textContent);
        const shown = await drawn();
        return [shown - start, (await until(() => headline.ariaBusy === "false")) - start];
      });
    });
    map.on("postrender", () => frames.push(performance.now()));
    return { state, map };
  });

  /** The time at which every tile in view is loaded and the outlines are painted. */
  async function complete() {
    const { state, map } = await loaded;
    await until(() => state.particles.size && !state.covered);
    await new Promise((done) => (map.once("rendercomplete", done), map.render()));
    return performance.now();
  }
  const usable = complete();

  window.probe = {
    usable: () => usable,
    edit() {
      const last = edit;
      edit = null;
      return last;
    },
    /** Time the next key until the view is complete and, with `sizes`, the selected particle's have arrived. */
    watchKey(sizes) {
      view = new Promise((done) => addEventListener("keydown", () => setTimeout(done), { once: true })).then(async () => {
        const [start, { state }] = [input, await loaded];
        const end = await complete();
        return (sizes ? await until(() => state.details) : end) - start;
      });
    },
    view: () => view,
    countFrames: () => void (frames = []),
    frameRate: () => (1000 * (frames.length - 1)) / (frames.at(-1) - frames[0]),
  };
})();
