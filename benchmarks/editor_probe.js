/** The stopwatch of benchmarks/editor.py. It runs in the page before the page's own scripts, and only watches. */
(() => {
  const load = (name) => import(new URL(`../../static/editor/${name}.js`, location.href));
  /** The time just after the next frame is drawn. */
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const until = async (condition) => {
    while (!condition()) await drawn();
    return performance.now();
  };

  let input = 0;
  for (const type of ["pointerup", "keydown"]) addEventListener(type, (event) => (input = event.timeStamp), true);

  let edit = null;
  let frames = [];
  const usable = new Promise((done) => addEventListener("DOMContentLoaded", done)).then(async () => {
    const [{ on, state }, { map }, { editListeners }] = await Promise.all(["store", "viewer", "edits"].map(load));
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
    if (!state.particles.size) await new Promise((done) => on("outlines", done));
    // With every tile in view loaded, and the outlines painted.
    await new Promise((done) => (map.once("rendercomplete", done), map.render()));
    return drawn();
  });

  window.probe = {
    usable: () => usable,
    edit() {
      const last = edit;
      edit = null;
      return last;
    },
    countFrames: () => void (frames = []),
    frameRate: () => (1000 * (frames.length - 1)) / (frames.at(-1) - frames[0]),
  };
})();
