export default {
  // The built page works from any folder of any server.
  base: "./",
  worker: { format: "es" },
  build: { chunkSizeWarningLimit: 1_000 },
  server: { fs: { allow: [".."] } },
};
