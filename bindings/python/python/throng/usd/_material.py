"""A mesh's material, as a UsdPreviewSurface."""

from pxr import Gf, Sdf, Usd, UsdShade

from .._records import Surface, Texture

_Types = Sdf.ValueTypeNames


def add_material(
    stage: Usd.Stage, path: str, base_color: list[float], surface: Surface, image: str | None
) -> UsdShade.Material:
    """A preview surface cannot multiply a texture by vertex colours, so a texture takes their place."""
    material = UsdShade.Material.Define(stage, path)
    shader = _shader(stage, f"{path}/Surface", "UsdPreviewSurface")
    material.CreateSurfaceOutput().ConnectToSource(shader.CreateOutput("surface", _Types.Token))
    shader.CreateInput("roughness", _Types.Float).Set(0.8)
    color = shader.CreateInput("diffuseColor", _Types.Color3f)
    color.Set(Gf.Vec3f(*base_color[:3]))
    opacity = shader.CreateInput("opacity", _Types.Float)
    opacity.Set(1.0 if surface.alpha == "opaque" else base_color[3])
    if surface.alpha == "cutout":
        shader.CreateInput("opacityThreshold", _Types.Float).Set(surface.cutoff)
    if surface.texture and image:
        texture = _texture(stage, path, surface.texture, image)
        texture.CreateInput("scale", _Types.Float4).Set(Gf.Vec4f(*base_color))
        color.ConnectToSource(texture.CreateOutput("rgb", _Types.Float3))
        if surface.alpha != "opaque":
            opacity.ConnectToSource(texture.CreateOutput("a", _Types.Float))
    elif surface.colors is not None:
        color.ConnectToSource(_primvar(stage, path, "displayColor", "float3"))
    return material


def _shader(stage: Usd.Stage, path: str, kind: str) -> UsdShade.Shader:
    shader = UsdShade.Shader.Define(stage, path)
    shader.CreateIdAttr(kind)
    return shader


def _primvar(stage: Usd.Stage, material: str, name: str, kind: str) -> UsdShade.Output:
    reader = _shader(stage, f"{material}/{name}", f"UsdPrimvarReader_{kind}")
    reader.CreateInput("varname", _Types.String).Set(name)
    return reader.CreateOutput("result", _Types.Find(kind))


def _texture(stage: Usd.Stage, material: str, texture: Texture, image: str) -> UsdShade.Shader:
    shader = _shader(stage, f"{material}/Texture", "UsdUVTexture")
    shader.CreateInput("file", _Types.Asset).Set(image)
    shader.CreateInput("sourceColorSpace", _Types.Token).Set("sRGB")
    shader.CreateInput("st", _Types.Float2).ConnectToSource(_primvar(stage, material, "st", "float2"))
    for axis, wrap in zip("ST", texture.wrap, strict=True):
        shader.CreateInput(f"wrap{axis}", _Types.Token).Set(wrap)
    return shader
