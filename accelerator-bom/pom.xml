<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose choices of JUnit, Gson and the like would reach whoever imports it. -->
  <groupId>io.accelerator</groupId>
  <artifactId>accelerator-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>accelerator-bom</name>
  <description>Keeps all of a project's accelerator modules at one version.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-null</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-jna</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-hip</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-opencl</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-sim</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-tck</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-transfer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.accelerator</groupId>
        <artifactId>accelerator-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
