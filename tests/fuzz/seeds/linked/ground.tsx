<?xml version="1.0" encoding="UTF-8"?>
<tileset name="ground" tilewidth="16" tileheight="16" tilecount="4" objectalignment="center">
 <tile id="0"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="1" type="mud"><properties><property name="cost" type="float" value="2.5"/></properties></tile>
 <tile id="2"><objectgroup><object width="8" height="8"/></objectgroup></tile>
</tileset>
