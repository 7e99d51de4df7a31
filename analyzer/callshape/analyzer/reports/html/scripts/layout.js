// Asks a worker where to put things. A newer question cancels an older one.

const workerAddress = (async () => {
  const packed = Uint8Array.from(atob($("viz").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const parts = [await new Response(stream).blob(), "\n", $("worker").textContent];
  return URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));
})();

class Layouter {
  #worker = null;
  #busy = false;

  /** The promise of a layout that has been cancelled never settles. */
  async layOut(question) {
    const address = await workerAddress;
    if (this.#busy) this.#worker.terminate();
    if (this.#busy || !this.#worker) this.#worker = new Worker(address);
    this.#busy = true;
    return new Promise((resolve, reject) => {
      this.#worker.onerror = reject;
      this.#worker.onmessage = ({ data }) => {
        if (data.error) return reject(new Error(data.error)); // and the next gets a new worker
        this.#busy = false;
        resolve(data.layout);
      };
      this.#worker.postMessage(question);
    });
  }
}
