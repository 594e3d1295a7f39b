// Runs in the browser: draws a tileset at the North Pole with CesiumJS, picks on it, and styles it.
/* global Cesium */
const SIZE = 400;
const OLD = '${year} < 1960';

window.look = async (url, canStyle) => {
  const widget = new Cesium.CesiumWidget(document.body, {
    globe: false, baseLayer: false, skyBox: false, skyAtmosphere: false, useDefaultRenderLoop: false, msaaSamples: 1,
    contextOptions: { webgl: { preserveDrawingBuffer: true } },
  });
  const { scene, camera, canvas } = widget;
  Object.assign(canvas.style, { width: `${SIZE}px`, height: `${SIZE}px` });
  scene.light = new Cesium.DirectionalLight({ direction: new Cesium.Cartesian3(0.3, 0.5, -0.8), intensity: 2 });
  const tileset = scene.primitives.add(await Cesium.Cesium3DTileset.fromUrl(url, { maximumScreenSpaceError: 0 }));
  tileset.environmentMapManager.enabled = false;
  const { center, radius } = tileset.boundingSphere;
  camera.setView({
    destination: new Cesium.Cartesian3(center.x, center.y - 1.2 * radius, center.z + 1.6 * radius),
    orientation: { direction: new Cesium.Cartesian3(0, 0.6, -0.8), up: new Cesium.Cartesian3(0, 0.8, 0.6) },
  });

  const settle = async () => {
    for (let calm = 0; calm < 3; calm = tileset.tilesLoaded ? calm + 1 : 0) {
      widget.resize();
      widget.render();
      await new Promise((done) => { setTimeout(done, 10); });
    }
    const copy = new OffscreenCanvas(SIZE, SIZE).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    return [...copy.getImageData(0, 0, SIZE, SIZE).data];
  };
  const pixels = await settle();
  const commands = tileset.statistics.numberOfCommands;

  const picks = [];
  for (let i = 0; i < 48; i++) {
    const [x, y] = [90 + (i * 83) % 220, 110 + (i * 37) % 180];
    const picked = scene.pick(new Cesium.Cartesian2(x + 0.5, y + 0.5), 1, 1);
    const isFeature = picked instanceof Cesium.Cesium3DTileFeature;
    // Without feature ids, CesiumJS reports the node that was hit.
    const properties = isFeature ? Object.fromEntries(picked.getPropertyIds().map((id) => [id, picked.getProperty(id)])) : { name: picked?.detail.node._name };
    if (picked) picks.push({ x, y, tile: picked.content.url.split('/').slice(-3).join('/'), properties });
  }
  if (canStyle) tileset.style = new Cesium.Cesium3DTileStyle({ color: { conditions: [[OLD, 'color("red")'], ['true', 'color("blue")']] } });
  return { commands, pixels, picks, styled: await settle() };
};
