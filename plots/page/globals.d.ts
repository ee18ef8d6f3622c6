// What the Vega bundles define.
declare const vegaEmbed: typeof import("vega-embed").default;
