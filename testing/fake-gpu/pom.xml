<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.accelerator</groupId>
    <artifactId>accelerator-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>fake-gpu</artifactId>
  <name>fake-gpu</name>
  <description>What the fake CUDA driver and the fake HIP runtime share. It is not published.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fixtures</artifactId>
      <scope>compile</scope>
    </dependency>
  </dependencies>
</project>
